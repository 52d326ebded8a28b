/* An MPI job in which rank 2 has far more for its device to do. */
#include "device.h"
#include <mpi.h>

NAMED void relax(cl_command_queue queue, cl_kernel kernel) {
    launch(queue, kernel, 0);
    OK(clFinish(queue));
}

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    set_up();
    cl_command_queue queue = new_queue(0);
    cl_kernel kernel = new_kernel("zebra_stripes", rank == 2 ? 10000 : 1);
    for (int step = 0; step < 10; step++) relax(queue, kernel), MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
