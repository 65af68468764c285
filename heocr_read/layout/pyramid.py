"""A page's image at any scale, without reducing all its pixels each time."""

import cv2

from heocr_base import images
from heocr_base.images import Pixels


class Pyramid:
    def __init__(self, page: Pixels) -> None:
        self.image, self.shape, self.size = page, page.shape, page.size
        self._levels = [page]

    def level(self, scale: float) -> tuple[Pixels, float]:
        """The page halved as often as leaves it at `scale` or larger, and its own scale."""
        halvings = 0
        while scale <= 0.5 ** (halvings + 1) and min(self._levels[halvings].shape) > 1:
            if len(self._levels) == halvings + 1:
                height, width = (side // 2 for side in self._levels[-1].shape)
                even = self._levels[-1][: 2 * height, : 2 * width]
                self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
            halvings += 1
        return self._levels[halvings], 0.5**halvings

    def scaled(self, scale: float) -> Pixels:
        level, own_scale = self.level(scale)
        return images.scaled(level, scale / own_scale)
