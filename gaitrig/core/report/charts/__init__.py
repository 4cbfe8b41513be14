"""Line charts as data, drawn as SVG for a page or as pixels for an image."""
