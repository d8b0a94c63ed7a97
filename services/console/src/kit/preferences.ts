import { createStore } from '../store';

export const LANGUAGES = { en: 'English', zh: '简体中文' } as const;
export type Language = keyof typeof LANGUAGES;

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

const isKnown = (code: string): code is Language => code in LANGUAGES;

/** The reader's languages, best first, without their regions. */
export const readerLanguages = [localStorage.getItem('language') ?? [], navigator.languages]
  .flat()
  .map((tag) => tag.split('-')[0]!);

/** Fixed while the page is open, so that text needs no hook. */
export const language: Language = readerLanguages.find(isKnown) ?? 'en';

/** For dates and numbers: the language, in the reader's own region if they have named one. */
export const locale =
  navigator.languages.find((tag) => tag.startsWith(`${language}-`) && /^\w+(-\w+)+$/.test(tag)) ?? language;

export function setLanguage(chosen: Language): void {
  localStorage.setItem('language', chosen);
  location.reload();
}

const chosenTheme = createStore(THEMES.find((theme) => theme === localStorage.getItem('theme')) ?? 'system');
export const currentTheme = chosenTheme.get;
export const useTheme = chosenTheme.useValue;

export function setTheme(theme: Theme): void {
  localStorage.setItem('theme', theme);
  document.documentElement.dataset.theme = theme;
  chosenTheme.set(theme);
}
