# The library behind `cudaxc run --as-board`.
