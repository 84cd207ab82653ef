"""What is kept between analyses."""
