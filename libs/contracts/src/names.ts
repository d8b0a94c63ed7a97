/** How names are compared. Going through upper case folds what lower-casing alone misses, such as "ß" and "SS". */
export const nameKey = (name: string): string =>
  name.trim().normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize('NFC');
