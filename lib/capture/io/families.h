/* The families of calls that use a descriptor. */
#ifndef EVR_CAPTURE_IO_FAMILIES_H
#define EVR_CAPTURE_IO_FAMILIES_H

void evr_capture_printing(void);
void evr_capture_streams(void);
void evr_capture_lifetimes(void);
void evr_capture_devices(void);
void evr_capture_controls(void);
void evr_capture_receiving(void);
void evr_capture_sending(void);
void evr_capture_splicing(void);
void evr_capture_sockets(void);
void evr_capture_lookups(void);
void evr_capture_polls(void);
void evr_capture_epoll(void);

#endif
