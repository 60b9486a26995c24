"""From FASTQ and BAM to counts."""
