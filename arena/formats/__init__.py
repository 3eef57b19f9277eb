"""Files to records and back.

`sources` opens anything as `Table`s of raw cells. `outputs` and `votes` then check those cells, so every
format obeys the same rules and gives the same messages.
"""
