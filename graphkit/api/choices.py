"""`Choices`, the name under which release 0.2 documented `MethodOptions`, for existing callers.

The class holds the arguments that configure a prediction method (`use`, `seed`, `linkage` and
`zorch`), for `Dataset.settings`.
"""

from graphkit.api.method_options import MethodOptions

Choices = MethodOptions
