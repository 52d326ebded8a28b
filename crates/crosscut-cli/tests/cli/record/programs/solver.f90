! Spends its time in a module's procedure.
module heat
contains
    subroutine relax(value)
        real(8), volatile :: value
        real :: now
        integer :: i
        now = 0
        do while (now < 0.3)
            do i = 1, 1000000
                value = value * 0.5d0 + 1
            end do
            call cpu_time(now)
        end do
    end subroutine
end module

program solver
    use heat
    real(8), volatile :: value = 0
    call relax(value)
end program
