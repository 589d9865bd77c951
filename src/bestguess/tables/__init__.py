"""The edge of the product: arguments, frames and files in; tables out."""
