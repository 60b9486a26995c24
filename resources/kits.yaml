# Library kits. `clip` is the bases cut, after adapters, from the start and end of read 1 and of read 2.
# The figures of named kits are nf-core/methylseq's presets. `strands` says which strands read 1 can come from.
wgbs: {strands: directional, clip: [0, 0, 0, 0], deduplicate: true}
em-seq: {strands: directional, clip: [10, 10, 10, 10], deduplicate: true}
accel: {strands: directional, clip: [10, 10, 15, 10], deduplicate: true}
pbat: {strands: pbat, clip: [8, 8, 8, 8], deduplicate: true}
single-cell: {strands: non_directional, clip: [6, 6, 6, 6], deduplicate: true}
zymo-pico: {strands: non_directional, clip: [10, 10, 10, 10], deduplicate: true}
# Any other non-directional library. It is clipped as single-cell is, for random hexamer primers.
non-directional: {strands: non_directional, clip: [6, 6, 6, 6], deduplicate: true}
# MspI fragments share their ends, so duplicates cannot be told. End repair fills in two unmethylated
# bases, which come before the adapter in read 1 and at the start of read 2.
rrbs: {strands: directional, clip: [0, 0, 2, 0], deduplicate: false, filled_in: 2}
