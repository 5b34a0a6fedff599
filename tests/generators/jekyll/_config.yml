title: Parcels and queues
author: Ada Example
theme: minima
plugins: [jekyll-feed, jekyll-seo-tag, jekyll-sitemap]
