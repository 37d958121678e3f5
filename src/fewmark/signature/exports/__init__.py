"""A signature for those who do not have fewmark: a workbook, an R function or a Python function.

All are made from one `Description` and one `Predicted`, and work in three steps: read each feature's
value, add up the score, and turn the score into a result.
"""
