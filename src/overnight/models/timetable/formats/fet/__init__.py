"""FET's `.fet` files, written from its manual and from how `fet-cl` behaves.

See docs/reference/fet.md.
"""
