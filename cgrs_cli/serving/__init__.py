"""Recommendations for named members, with a calibrated confidence."""
