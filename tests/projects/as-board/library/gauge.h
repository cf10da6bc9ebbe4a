void gauge_print(void);
