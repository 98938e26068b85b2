"""Recommenders for groups that have histories of their own."""
