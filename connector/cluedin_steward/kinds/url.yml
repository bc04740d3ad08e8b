headings:
  url: >-
    url website web homepage webaddress domain www webseite siteweb sitioweb hjemmeside linkedin link сайт
shared_com: >-
  facebook fb instagram twitter x linkedin youtube tiktok pinterest vk xing weibo github gitlab medium etsy
  vimeo flickr reddit patreon soundcloud crunchbase imdb tinyurl foursquare booking wixsite
