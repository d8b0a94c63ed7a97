/** Prefixes tell the gateway whom to ask about a token, and let secret scanners recognise one. */
export const TOKEN_PREFIXES = { personal: 'rtp_', session: 'rts_', run: 'rtr_', link: 'rtl_', join: 'rtj_' } as const;
