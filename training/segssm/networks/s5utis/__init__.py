"""S5Utis (Song, Zhang, Shi, Xu and Xu, Sensors 2024)."""
