import { catalogue } from './catalogue';
import type { Theme } from './preferences';

export const themeNames: Record<Theme, string> = catalogue({
  system: ['System theme', '跟随系统'],
  light: ['Light theme', '浅色主题'],
  dark: ['Dark theme', '深色主题'],
});
