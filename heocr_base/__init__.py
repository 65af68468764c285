"""What every package needs: errors, safe files, images, a book's source record and Tesseract."""
