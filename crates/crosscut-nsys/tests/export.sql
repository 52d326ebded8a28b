-- A small export in the layout of Nsight Systems', written for these tests.
-- Processes 100 and 200 each have one thread. A global ID is 2^48 + PID * 2^24 + TID.

CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES
    (1, 'cudaLaunchKernel_v7000'), (2, 'cuLaunchKernel'), (3, 'cudaMemcpyAsync_v3020'),
    (4, 'saxpy(float *)'), (5, 'ncclDevKernel_SendRecv()'), (6, 'load'), (7, 'worker'),
    (8, 'main'), (9, '/home/SECRET/app'), (10, '0x7f00aa'), (11, '/usr/lib/libcuda.so.550.54'),
    (12, 'TOKEN=SECRET');

CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);

CREATE TABLE PROCESSES (globalPid, pid, name);
INSERT INTO PROCESSES VALUES
    (281476654432256, 100, '/home/SECRET/app'), (281478332153856, 200, 'helper'), (0, 300, 'SECRET');
CREATE TABLE ThreadNames (nameId, priority, globalTid);
INSERT INTO ThreadNames VALUES (7, 20, 281476654432356), (12, 20, 281480009875756);
CREATE TABLE META_DATA_CAPTURE (name, value);
INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'TOKEN=SECRET');

-- Each process sees one GPU, and calls it 0.
CREATE TABLE TARGET_INFO_GPU (id, name, uuid);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'Test GPU', 'SECRET'), (1, 'Test GPU', 'SECRET');
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 100), (0, 0, 200);

-- The processes' correlation IDs collide, and a driver call repeats that of the call around it.
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
    (60000000110, 60000000130, 281476654432356, 5, 2),
    (60000000100, 60000000150, 281476654432356, 5, 1),
    (60000000300, 60000000900, 281476654432356, 6, 3),
    (60000000200, 60000000220, 281478332154056, 5, 1);

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
    (start, end, deviceId, streamId, correlationId, globalPid, demangledName, gridX, gridY, gridZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
    (60000000200, 60000000700, 0, 7, 5, 281476654432256, 4, 64, 1, 1),
    (60000000250, 60000000450, 0, 7, 5, 281478332153856, 5, 1, 1, 1);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY
    (start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES
    (60000000700, 60000000800, 0, 7, 6, 281476654432256, 4096, 2, 2, 0),
    (60000000160, 60000000170, 0, 0, 0, 281476654432256, 65536, 11, 7, 7);

CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, domainId, text, textId, uint64Value);
INSERT INTO NVTX_EVENTS VALUES
    (60000000090, 60000000160, 59, 281476654432356, 1, 'aten::mm, seq = 7, op_id = 12', NULL, NULL),
    (60000000000, NULL, 60, 281476654432356, 0, NULL, 6, -1),
    (60000001000, NULL, 34, 281476654432356, 0, 'done', NULL, NULL),
    (-5000, NULL, 75, 281476654432356, 1, 'torch', NULL, NULL);

CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);
INSERT INTO COMPOSITE_EVENTS VALUES
    (1, 60000000120, 281476654432356, 1), (2, 60000000950, 281476654432356, 1),
    (3, 60000000960, 281476654432356, 0);
CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, unresolved, stackDepth);
INSERT INTO SAMPLING_CALLCHAINS VALUES
    (1, 8, 9, 0, 2), (1, 10, 11, 1, 0), (1, 10, 11, 1, 1), (2, 8, 9, 0, 0), (3, 8, 9, 0, 0);

CREATE TABLE OSRT_API (start, end, globalTid, nameId);
INSERT INTO OSRT_API VALUES (60000000400, 60000000500, 281476654432356, 12);

CREATE TABLE DIAGNOSTIC_EVENT (severity, text);
INSERT INTO DIAGNOSTIC_EVENT VALUES
    (1, 'Event ''CPU Clock (sw)'', with sampling period 2000000, used to trigger sample collection.'),
    (1, 'CUDA was started by SECRET'),
    (2, 'Cannot load CUDA from /home/SECRET'),
    (2, 'Installed CUDA driver version (13.3) is not supported.');
