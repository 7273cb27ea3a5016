"""Reads a school's teachers, groups and rooms, and checks their names."""
