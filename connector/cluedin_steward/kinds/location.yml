headings:
  latitude: latitude lat breitengrad
  longitude: longitude lon lng long langengrad
