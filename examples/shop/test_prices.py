import unittest

from prices import discounted


class Discounts(unittest.TestCase):
    def test_whole_cents(self):
        self.assertEqual(discounted(1000, 25), 750)

    def test_rounding(self):
        self.assertEqual(discounted(999, 50), 499)
