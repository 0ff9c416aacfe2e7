#!/bin/sh
# Checks each tide, slowly enough to watch.
tail -n +2 tides.csv | while IFS=, read -r day time metres; do
  [ -n "$metres" ] || { echo "FAIL $day has no height"; exit 1; }
  echo "ok   $day $time ${metres} m"
  sleep 0.2
done
