"""The public API: functions and `Dataset` methods that validate arguments and delegate."""
