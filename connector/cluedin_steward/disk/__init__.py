"""Reading and writing files safely, also where several accounts and processes share them."""
