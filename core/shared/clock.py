from collections.abc import Callable
from datetime import datetime

# Returns the time in UTC.
Clock = Callable[[], datetime]
