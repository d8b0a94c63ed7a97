import { openLoaded } from '../kit';

export const openConnectMachine = (): void =>
  openLoaded(import('./connect'), ({ ConnectDialog }, close) => <ConnectDialog onClose={close} />);
