// Formats a number as Python's `format` does, for what kernels print on every
// target. This is plain C, because it is part of the header of `--emit obj`.

#ifndef TILEWRIGHT_NATIVE_FORMAT_H
#define TILEWRIGHT_NATIVE_FORMAT_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr)

/// What 64 bits stand for. A `SINGLE` is a double that a float holds.
enum {
  TILEWRIGHT_TEXT,
  TILEWRIGHT_INTEGER,
  TILEWRIGHT_REAL,
  TILEWRIGHT_SINGLE,
  TILEWRIGHT_BOOLEAN
};

/// The largest width or precision.
enum { TILEWRIGHT_MOST_DIGITS = 99 };

/// Holds the largest double at the largest precision, with separators.
typedef struct TilewrightNumber {
  char text[640];
} TilewrightNumber;

/// `[[fill]align][sign][#][0][width][grouping][.precision][type]`, and then
/// `u` for an integer that has no sign.
typedef struct TilewrightSpec {
  char fill, align, sign, alternate, grouping, type, isUnsigned;
  int width, precision;
} TilewrightSpec;

static inline int tilewrightIsAny(char letter, const char *options) {
  return letter && strchr(options, letter);
}

static inline char tilewrightTake(const char **text, const char *options) {
  return tilewrightIsAny(**text, options) ? *(*text)++ : '\0';
}

static inline int tilewrightTakeCount(const char **text) {
  int count = 0;
  for (char digit; (digit = tilewrightTake(text, "0123456789"));)
    if ((count = 10 * count + digit - '0') > TILEWRIGHT_MOST_DIGITS)
      count = TILEWRIGHT_MOST_DIGITS;
  return count;
}

static inline TilewrightSpec tilewrightParseSpec(const char *text) {
  TilewrightSpec spec;
  spec.fill = *text && tilewrightIsAny(text[1], "<>=^") ? *text++ : '\0';
  spec.align = tilewrightTake(&text, "<>=^");
  spec.sign = tilewrightTake(&text, "+- ");
  spec.alternate = tilewrightTake(&text, "#");
  char zero = tilewrightTake(&text, "0");
  if (!spec.fill)
    spec.fill = zero ? '0' : ' ';
  if (!spec.align)
    spec.align = zero ? '=' : '>';
  spec.width = tilewrightTakeCount(&text);
  spec.grouping = tilewrightTake(&text, ",_");
  spec.precision = tilewrightTake(&text, ".") ? tilewrightTakeCount(&text) : -1;
  spec.type = tilewrightTake(&text, "bdoxXeEfFgG%");
  spec.isUnsigned = tilewrightTake(&text, "u");
  return spec;
}

/// The fewest digits after the first that give `size` back.
static inline int tilewrightFewestDecimals(double size, int isSingle) {
  char text[32];
  for (int decimals = 0; decimals < 16; ++decimals) {
    snprintf(text, sizeof text, "%.*e", decimals, size);
    if (isSingle ? strtof(text, NULL) == (float)size
                 : strtod(text, NULL) == size)
      return decimals;
  }
  return 16;
}

/// Drops trailing zeros, and the exponent too if that is from -4 up to `limit`.
static inline void tilewrightPlainDigits(TilewrightNumber *out, double size,
                                         int decimals, int limit) {
  snprintf(out->text, sizeof out->text, "%.*e", decimals, size);
  const char *end = strchr(out->text, 'e');
  int exponent = atoi(end + 1);
  while (decimals > 0 && *--end == '0')
    --decimals;
  if (exponent < -4 || exponent >= limit)
    snprintf(out->text, sizeof out->text, "%.*e", decimals, size);
  else
    snprintf(out->text, sizeof out->text, "%.*f",
             decimals > exponent ? decimals - exponent : 1,
             strtod(out->text, NULL));
}

static inline void tilewrightRealDigits(TilewrightNumber *out, double size,
                                        int isSingle, TilewrightSpec spec) {
  if (spec.type || !isfinite(size)) {
    char type = tilewrightIsAny(spec.type, "eEFgG") ? spec.type : 'f';
    char format[] = {'%', spec.alternate ? '#' : '-', '.', '*', type, '\0'};
    snprintf(out->text, sizeof out->text, format,
             spec.precision < 0 ? 6 : spec.precision,
             spec.type == '%' ? 100 * size : size);
    if (spec.type == '%')
      strcat(out->text, "%");
  } else if (spec.precision < 0) {
    tilewrightPlainDigits(out, size, tilewrightFewestDecimals(size, isSingle),
                          16);
  } else {
    int decimals = spec.precision > 0 ? spec.precision - 1 : 0;
    tilewrightPlainDigits(out, size, decimals, decimals);
  }
}

static inline void tilewrightIntegerDigits(TilewrightNumber *out, uint64_t size,
                                           unsigned base, char type) {
  int count = 1;
  for (uint64_t rest = size; rest >= base; rest /= base)
    ++count;
  for (out->text[count] = '\0'; count > 0; size /= base)
    out->text[--count] =
        (type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[size % base];
}

static inline void tilewrightInsert(char *at, char letter, int count) {
  memmove(at + count, at, strlen(at) + 1);
  memset(at, letter, (size_t)count);
}

/// Adds the separators, `prefix` and the fill to the digits in `out`.
static inline void tilewrightLayOut(TilewrightNumber *out, const char *prefix,
                                    unsigned base, TilewrightSpec spec) {
  char *text = out->text;
  int start = (int)strlen(prefix), group = base == 10 ? 3 : 4;
  int whole =
      (int)strspn(text, base == 10 ? "0123456789" : "0123456789abcdefABCDEF");
  if (spec.grouping && whole > 0) {
    // Zeros that fill are grouped too.
    for (; spec.fill == '0' && spec.align == '=' &&
           start + (int)strlen(text) + (whole - 1) / group < spec.width;
         ++whole)
      tilewrightInsert(text, '0', 1);
    while ((whole -= group) > 0)
      tilewrightInsert(text + whole, spec.grouping, 1);
  }
  tilewrightInsert(text, ' ', start);
  memcpy(text, prefix, (size_t)start);
  int room = spec.width - (int)strlen(text);
  if (room <= 0)
    return;
  int after = spec.align == '<'   ? room
              : spec.align == '^' ? room - room / 2
                                  : 0;
  tilewrightInsert(text + strlen(text), spec.fill, after);
  tilewrightInsert(text + (spec.align == '=' ? start : 0), spec.fill,
                   room - after);
}

/// `text` if that is the kind, and otherwise `bits` by the spec in `text`.
static inline const char *tilewrightFormat(TilewrightNumber *out,
                                           const char *text, int64_t kind,
                                           int64_t bits) {
  if (kind == TILEWRIGHT_TEXT)
    return text;
  if (kind == TILEWRIGHT_BOOLEAN && !*text)
    return bits ? "True" : "False";
  TilewrightSpec spec = tilewrightParseSpec(text);
  int isReal = kind == TILEWRIGHT_REAL || kind == TILEWRIGHT_SINGLE;
  int isNegative = bits < 0 && !spec.isUnsigned;
  double real = isNegative ? (double)bits : (double)(uint64_t)bits;
  if (isReal)
    memcpy(&real, &bits, sizeof real);
  unsigned base = 10;
  if (isReal || tilewrightIsAny(spec.type, "eEfFgG%")) {
    tilewrightRealDigits(out, fabs(real), kind == TILEWRIGHT_SINGLE, spec);
  } else {
    if (tilewrightIsAny(spec.type, "boxX"))
      base = spec.type == 'b' ? 2 : spec.type == 'o' ? 8 : 16;
    tilewrightIntegerDigits(
        out, isNegative ? 0 - (uint64_t)bits : (uint64_t)bits, base, spec.type);
  }
  char prefix[4] = {0}, *end = prefix;
  if (isNegative && !isnan(real))
    *end++ = '-';
  else if (tilewrightIsAny(spec.sign, "+ "))
    *end++ = spec.sign;
  if (spec.alternate && base != 10) {
    end[0] = '0';
    end[1] = spec.type;
  }
  tilewrightLayOut(out, prefix, base, spec);
  return out->text;
}

// NOLINTEND(modernize-use-using, modernize-use-nullptr)

#endif
