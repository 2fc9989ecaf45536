"""The U-Net that both papers compare against."""
