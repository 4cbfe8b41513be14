"""The native files of video and text-to-motion tools."""
