"""From links and labels to the leaderboard."""
