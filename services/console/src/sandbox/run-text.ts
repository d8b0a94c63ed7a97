/** Only a run's page shows these, so they are kept out of the text that other pages load. */
import type { FailureReason } from '@retinue/contracts';
import { catalogue } from '../kit';

export const t = catalogue({
  reach: ['What it could reach', '可访问的范围'],
  unconfined: ['It had no sandbox.', '此次运行没有沙箱。'],
  network: ['Network', '网络'],
  internet: ['Internet', '互联网'],
  restricted: ['Restricted', '受限'],
  agentHosts: ['Agent’s hosts', '智能体的主机'],
  ownerHosts: ['Owner’s hosts', '所有者的主机'],
  ownerPaths: ['Owner’s paths', '所有者的路径'],
  pushes: ['Other pushes', '其他推送'],
  trusted: ['Trusted', '受信任'],
  trustedWith: [
    'With its owner’s home and, unless restricted, network',
    '可使用所有者的主目录；未受限时还可使用其网络',
  ],
  memory: ['Memory', '内存'],
  processes: ['Processes', '进程数'],
});

export const limitsPassed: Partial<Record<FailureReason, string>> = catalogue({
  memory_limit: ['It used more memory than its machine gives one run.', '所用内存超过了机器给单次运行的上限。'],
  process_limit: ['It had more processes than its machine gives one run.', '进程数超过了机器给单次运行的上限。'],
  disk_limit: ['It wrote into the disk space that its machine keeps in reserve.', '写入占用了机器保留的磁盘空间。'],
});
