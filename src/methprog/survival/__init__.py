"""Every statistic and kernel: arrays in, numbers out."""
