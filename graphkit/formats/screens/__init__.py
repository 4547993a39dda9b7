"""The reader of bait-prey screens, such as affinity purifications and proximity labelling.

A screen detects the proteins (*preys*) that bind or are near a tagged protein (the *bait*). A *hit*
is a row that passes the cutoffs. `screen_table.read_screen` is the entry point.
"""
