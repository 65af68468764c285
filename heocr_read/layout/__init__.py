"""Finding a page's lines, grouping them into blocks and putting those in reading order.

Lengths are in letter heights unless a comment gives another unit. Where a threshold was fitted or
measured, its comment says on what. The others are rules of thumb, which were not measured one by
one; `make bench BENCH=layout` measures their joint effect.
"""
