import { catalogue } from '../kit';

export const t = catalogue({
  repository: ['Repository', '代码仓库'],
  repositoryHint: ['Checked out before the tool starts.', '会在工具启动前检出。'],
});
