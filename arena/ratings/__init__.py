"""Bradley-Terry ratings, their confidence intervals, and the leaderboard. Strengths are natural log-odds."""
