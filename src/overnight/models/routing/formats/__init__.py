"""The files that the routing model reads and writes: tables of stops, VRPLIB, JSON and HTML."""
