package static

import (
	"fmt"
	"math"
)

// Text needs a contrast of 4.5. These leave room for the tinted backgrounds of badges and notices.
const (
	textContrast = 6.0
	fillContrast = 5.0
)

// colour is red, green and blue, each from 0 to 255.
type colour [3]float64

// Theme returns the stylesheet that sets an accent colour, given as 0xrrggbb. The colour is moved
// towards black or white just as far as text in it, or on it, needs to be readable.
func Theme(rgb uint32) string {
	accent := colour{float64(rgb >> 16 & 0xff), float64(rgb >> 8 & 0xff), float64(rgb & 0xff)}
	black, white, darkSurface := colour{}, colour{255, 255, 255}, colour{0x17, 0x1a, 0x21}
	return fmt.Sprintf(":root { --accent: light-dark(%s, %s); --accent-fill: %s; }\n",
		accent.against(white, textContrast, black), accent.against(darkSurface, textContrast, white), accent.against(white, fillContrast, black))
}

func (c colour) against(background colour, contrast float64, towards colour) colour {
	for share := 0.0; share < 1; share += 0.02 {
		var mixed colour
		for i := range mixed {
			mixed[i] = math.Round(c[i] + (towards[i]-c[i])*share)
		}
		if a, b := mixed.luminance()+0.05, background.luminance()+0.05; max(a/b, b/a) >= contrast {
			return mixed
		}
	}
	return towards
}

// luminance is WCAG's relative luminance.
func (c colour) luminance() float64 {
	sum := 0.0
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		if channel := c[i] / 255; channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func (c colour) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }
