// In C++, these names are keywords.
