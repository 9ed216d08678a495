"""Write recordings in other formats, and write any file safely."""
