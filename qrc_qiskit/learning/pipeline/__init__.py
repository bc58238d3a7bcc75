"""From a problem through a feature map to a fitted model."""
