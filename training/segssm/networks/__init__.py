"""H-vmunet, S5Utis and the U-Net baseline."""
