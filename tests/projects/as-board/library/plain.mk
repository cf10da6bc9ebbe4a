CC := gcc

gauge: main.c libgauge.so
	$(CC) -I. -o $@ $< -L. -lgauge

libgauge.so: gauge.c bits
	$(CC) -shared -fPIC -DBITS=$$(./bits) -I/opt/robot/include -o $@ $< \
		/opt/robot/lib/librobot.so -L/usr/local/cuda/lib64 -lcudart

install:
	install -s -o root -D -t /usr/local/bin gauge
	install -D -t /usr/local/lib libgauge.so
	cp gauge.h /usr/local/include/
