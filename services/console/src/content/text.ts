import { catalogue, counted } from '../kit';

export const t = catalogue({
  image: ['Image, not loaded', '图片（未加载）'],
  unchanged: [(count: number) => counted(count, 'unchanged line'), (count: number) => `${count} 行未更改`],
});
