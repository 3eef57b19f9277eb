"""The Elo scale: 400 points are odds of ten to one."""

import math

POINTS_PER_LOG_ODDS = 400 / math.log(10)
CENTRE = 1000.0
