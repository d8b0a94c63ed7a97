/** By their first bytes, in hex. SVG is not among them, as it can hold a script. */
const IMAGE_TYPES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

export const imageTypeOf = (image: Buffer): string | undefined =>
  Object.entries(IMAGE_TYPES).find(([, signature]) => signature.test(image.toString('hex', 0, 12)))?.[0];
