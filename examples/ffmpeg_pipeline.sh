#!/usr/bin/env bash
# Converts whatever FFmpeg can read, as it comes, into whatever FFmpeg can write.
#
#     examples/ffmpeg_pipeline.sh IN OUT [VOICE]
#
# For OBS, add a Media Source, untick Local File, and give it the input udp://127.0.0.1:9000. Then,
# with a microphone on Linux:
#
#     FROM="-f pulse" TO="-f mpegts" examples/ffmpeg_pipeline.sh default udp://127.0.0.1:9000
set -euo pipefail

# FROM and TO hold several words, so they are not quoted. FFmpeg replaces no existing file.
ffmpeg -nostdin -loglevel error ${FROM:-} -i "$1" -vn -ac 1 -ar 48000 -flush_packets 1 -f f32le - |
    livevc convert - - --format f32le --rate 48000 --voice "${3:-cedar}" |
    ffmpeg -n -loglevel error -probesize 32 -f f32le -ar 48000 -ac 1 -i - -flush_packets 1 ${TO:-} "$2"
